# benchopt run . --parallel-config configs/parallel/dask.yml
# A local cluster. To use a running one, replace the dask_ lines with `dask_address: tcp://HOST:8786`.
backend: dask
dask_n_workers: 2
dask_threads_per_worker: 1
dask_host: 127.0.0.1
dask_dashboard_address: 127.0.0.1:0
