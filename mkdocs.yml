site_name: steadynorm
site_description: Normalize expression data on the genes that did not change
theme:
  name: readthedocs
  highlightjs: false
extra_css: [tables.css]
exclude_docs: "*.py"
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
extra_javascript: [https://cdn.jsdelivr.net/npm/mathjax@3/es5/tex-mml-chtml.js]
markdown_extensions:
  - pymdownx.arithmatex:
      generic: true
  - toc:
      permalink: true
      toc_depth: 3
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            show_root_heading: true
            show_source: false
            heading_level: 3
            separate_signature: true
            members_order: source
            docstring_section_style: list
nav:
  - index.md
  - Worked examples:
      - examples/geo.md
      - examples/cel.md
      - examples/rnaseq.md
      - examples/proteomics.md
  - Judging a result:
      - anchor.md
      - quality.md
      - report.md
      - compare.md
  - Your study:
      - inputs.md
      - designs.md
      - affymetrix.md
      - counts.md
      - proteins.md
      - new-arrays.md
      - scale.md
      - library.md
  - Reference:
      - running.md
      - api.md
      - methods.md
      - steady.md
      - mixture.md
      - reproduction.md
      - speed.md
      - developing.md
