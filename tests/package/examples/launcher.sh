#!/usr/bin/env bash
# Runs nvcc or the linker. With FRONT_END_ONLY, it only instantiates and checks: a tenth of the work.
[[ -n ${FRONT_END_ONLY:-} ]] || exec "$@"
for word; do
  [[ $word == -c ]] && compiles=1 word=-ptx
  command+=("$word")
done
[[ -z ${compiles:-} ]] || exec "${command[@]}" -fdevice-syntax-only
