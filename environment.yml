name: sclib
channels:
  - conda-forge
dependencies:
  - python=3.12
  - cvxpy>=1.6
  - ipykernel>=6.29
  - joblib>=1.4
  - jupyterlab>=4.2
  - matplotlib-base>=3.9
  - mlxtend>=0.23
  - nbformat>=5.10
  - numba>=0.61
  - numpy>=2.0
  - pandas>=2.2
  - papermill>=2.6
  - platformdirs>=4
  - pooch>=1.8
  - psutil>=5.9
  - scikit-learn>=1.6
  - scipy>=1.14
  - seaborn>=0.13
  - threadpoolctl>=3.5
  - tqdm>=4.66
  - mypy>=1.15
  - pytest>=8
  - ruff>=0.12
  - pip
