# Four MPI workers, each with one mask of a 512 x 512 coded diffraction problem. It needs: pip install mpi4py mpich
objective:
  - deconv_phase: {tol: 1.0e-2, budget: 60}
dataset:
  - phase_retrieval: {operator: coded_diffraction, size: 512, ratio: 4}
solver:
  # Each solver's best step in configs/distributed_steps.yml.
  - SPGM: {n_workers: 4, precision: 32, step: 0.7}
  - signProx: {n_workers: 4, precision: 32, step: 0.02}
  - signProx: {n_workers: 4, aggregate: vote, step: 0.02}
output: distributed
