// nvCOMP's codecs, with its default options and the element's type where they take one.
#pragma once

#include <nvcomp/ans.hpp>
#include <nvcomp/bitcomp.hpp>
#include <nvcomp/cascaded.hpp>
#include <nvcomp/deflate.hpp>
#include <nvcomp/gdeflate.hpp>
#include <nvcomp/lz4.hpp>
#include <nvcomp/snappy.hpp>
#include <nvcomp/zstd.hpp>

#include "nvcomp_codec.hpp"

struct lz4 : nvcomp_codec<nvcomp::LZ4Manager, 4> {
  lz4(const gb::state& s, const layout& data)
      : nvcomp_codec(s, data,
                     typed(nvcompBatchedLZ4CompressDefaultOpts,
                           &nvcompBatchedLZ4CompressOpts_t::data_type, data)) {}
};

struct snappy : nvcomp_codec<nvcomp::SnappyManager, 1> {
  snappy(const gb::state& s, const layout& data)
      : nvcomp_codec(s, data, nvcompBatchedSnappyCompressDefaultOpts) {}
};

struct zstd : nvcomp_codec<nvcomp::ZstdManager, 1> {
  zstd(const gb::state& s, const layout& data)
      : nvcomp_codec(s, data, nvcompBatchedZstdCompressDefaultOpts) {}
};

struct gdeflate : nvcomp_codec<nvcomp::GdeflateManager, 1> {
  gdeflate(const gb::state& s, const layout& data)
      : nvcomp_codec(s, data, nvcompBatchedGdeflateCompressDefaultOpts) {}
};

struct deflate : nvcomp_codec<nvcomp::DeflateManager, 1> {
  deflate(const gb::state& s, const layout& data)
      : nvcomp_codec(s, data, nvcompBatchedDeflateCompressDefaultOpts) {}
};

struct cascaded : nvcomp_codec<nvcomp::CascadedManager, 8> {
  cascaded(const gb::state& s, const layout& data) : nvcomp_codec(s, data, options_for(data)) {}

  static nvcompBatchedCascadedCompressOpts_t options_for(const layout& data) {
    auto options = nvcompBatchedCascadedCompressDefaultOpts;
#if NVCOMP_VER_MAJOR >= 6
    options.common_opts.data_type = nvcomp_type(data.element);
#else
    options.type = nvcomp_type(data.element);
#endif
    return options;
  }
};

struct bitcomp : nvcomp_codec<nvcomp::BitcompManager, 8> {
  bitcomp(const gb::state& s, const layout& data)
      : nvcomp_codec(s, data,
                     typed(nvcompBatchedBitcompCompressDefaultOpts,
                           &nvcompBatchedBitcompCompressOpts_t::data_type, data)) {}
};

struct ans : nvcomp_codec<nvcomp::ANSManager, 1> {
  ans(const gb::state& s, const layout& data)
      : nvcomp_codec(s, data, nvcompBatchedANSCompressDefaultOpts) {}
};
