"""The workloads under Triton's do_bench. Prints "workload median measuring" for each one named."""

import ctypes
import functools
import importlib
import sys
import time


def main() -> None:
    torch = importlib.import_module("torch")
    do_bench = importlib.import_module("triton.testing").do_bench
    library = ctypes.CDLL(sys.argv[1])
    library.workload_create.restype = ctypes.c_void_p
    stream = ctypes.c_void_p(torch.cuda.current_stream().cuda_stream)
    do_bench(lambda: None, warmup=1, rep=1)  # Its own start-up is no workload's measuring time.

    for name in sys.argv[2:]:
        workload = ctypes.c_void_p(library.workload_create(name.encode()))
        body = functools.partial(library.workload_run, workload, stream)
        start = time.perf_counter()
        milliseconds = do_bench(body, return_mode="median")
        print(name, milliseconds / 1e3, time.perf_counter() - start)
        library.workload_destroy(workload)


if __name__ == "__main__":
    main()
