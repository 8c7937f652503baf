- id: logitproof
  name: logitproof
  description: Prove or refute the claims in case files and documents.
  entry: logitproof verify --sift
  language: python
  files: (?i)\.(toml|md|markdown|qmd|txt|tex|ipynb)$
  # One process spreads the claims over the cores.
  require_serial: true
