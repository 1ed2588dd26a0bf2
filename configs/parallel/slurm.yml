# benchopt run . --parallel-config configs/parallel/slurm.yml
# One job for each run. Without SLURM, submitit starts the jobs on this machine, all at once.
backend: submitit
slurm_time: 1800
slurm_cpus_per_task: 1
slurm_mem: 8G
slurm_array_parallelism: 64
# slurm_partition: NAME
