# For --sdm conda. Jobs load marketmood itself from where the workflow found it.
channels:
  - conda-forge
dependencies:
  - babel=2.18.0
  - charset-normalizer=3.5.2
  - filelock=4.2.0
  - hmmlearn=0.3.3
  - jinja2=3.1.6
  - matplotlib-base=3.11.2
  - networkx=3.6.1
  - numba=0.68.0
  - numpy=2.4.6
  - pandas=3.0.6
  - pip=26.2.1
  - platformdirs=4.13.0
  - pyarrow=25.0.0
  - pydantic=2.14.1
  - python=3.11.17
  - pytorch-cpu=2.13.0
  - pytorch-lightning=2.6.6
  - pyyaml=6.0.3
  - scipy=1.17.1
  - seaborn-base=0.13.2
  - statsmodels=0.15.0
  - threadpoolctl=3.7.0
  - tqdm=4.70.1
  - pip:
      - arch==9.0.0
      - python-calamine==0.12.0
