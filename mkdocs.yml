site_name: plainfit
site_description: Classical machine learning for tables
site_dir: build/manual
use_directory_urls: false
strict: true
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
theme:
  name: readthedocs
  highlightjs: false
extra_css: [style.css]

nav:
  - index.md
  - Start:
      - first-table.md
      - Moving from scikit-learn: differences.md
      - formulas.md
  - Tables and commands:
      - command-line.md
      - tables.md
      - training.md
      - reports.md
      - cluster-command.md
      - drift.md
      - abtest-command.md
      - limits.md
  - Models:
      - trees.md
      - forests.md
      - linear-models.md
      - gradient-descent.md
      - svc.md
      - neighbors.md
      - kmeans.md
      - pca.md
      - naive-bayes.md
      - scaling.md
  - Measuring:
      - metrics.md
      - distances.md
      - inference.md
      - mutual-information.md
      - statistics.md
      - diagnostics.md
      - ab-tests.md
  - Running:
      - runtime.md
      - model-file.md
      - scaling-out.md
      - onnx.md
  - The project:
      - benchmarks.md
      - compatibility.md
      - architecture.md
