site_name: exactcmdp
site_dir: build/docs
use_directory_urls: false
strict: true
exclude_docs: |
  *.py
  __pycache__/
hooks: [docs/reference.py]
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Start:
      - Tutorial: index.md
      - glossary.md
  - Guides:
      - commands.md
      - python.md
      - model-format.md
      - inputs.md
      - discounted.md
      - certificate.md
      - learning.md
      - samples.md
      - variants.md
      - campaigns.md
      - reference.md
  - The paper:
      - findings.md
      - theorems.md
      - sample-bounds.md
      - formal.md
      - lemmas.md
      - example1.md
      - precision.md
  - Internals:
      - architecture.md
      - solver.md
      - performance.md

theme:
  name: material
  font: false
  features: [navigation.sections, content.code.copy]

markdown_extensions:
  - tables
  - pymdownx.superfences
  - toc:
      permalink: true
      # Keeps Greek letters, so that a link works both here and in the plain Markdown.
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            extensions: [docs/reference.py:FencedExamples]
            filters: ["!^_"]
            heading_level: 3
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
