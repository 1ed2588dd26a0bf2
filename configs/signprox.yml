# Xu and Kamilov's experiment, under dense and sparse noise.
objective:
  - deconv_phase: {tol: 0, budget: 60}
dataset:
  - phase_retrieval: {size: 50}
solver:
  # Each solver's best constant step in configs/signprox_steps.yml.
  - SPGM: {sampling: noise, density: 1.0, step: 0.03}
  - SPGM: {sampling: noise, density: 0.1, step: 0.1}
  - signProx: {sampling: noise, density: 1.0, step: 0.003}
  - signProx: {sampling: noise, density: 0.1, step: 0.001}
  # The default steps fall as 1 / sqrt(t), which the O(1 / sqrt(T)) bounds need.
  - SPGM: {sampling: noise, density: [1.0, 0.1]}
  - signProx: {sampling: noise, density: [1.0, 0.1]}
n-repetitions: 5
# 59 points end at iteration 1,094.
max-runs: 59
output: signprox
