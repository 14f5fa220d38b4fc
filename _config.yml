title: The Transformer, equation by equation
author: the annotated-transformer authors
copyright: "2026"
only_build_toc_files: false
exclude_patterns:
  - ".*"
  - "**/.*"
  - README*.md
  - CHANGELOG.md
  - annotated_transformer
  - benchmarks
  - book
  - build
  - results
  - runs
  - tests

execute:
  execute_notebooks: force # never cached: a cache would hide a broken package
  timeout: 900 # for one cell, on a slow and busy machine
  stderr_output: error
  run_in_temp: true

parse:
  myst_enable_extensions: [dollarmath]

sphinx:
  extra_extensions: [sphinxcontrib.katex, sphinx_reredirects, sphinx.ext.autodoc, sphinx.ext.napoleon]
  local_extensions:
    book_site: book
  config:
    html_math_renderer: katex
    katex_css_path: katex/katex.min.css
    html_css_files: [book.css]
    html_context: {default_mode: auto}
    templates_path: [book/templates]
    html_theme_options:
      article_header_end: [edition-switch.html, article-header-buttons.html]
      use_download_button: false # it would give the source, which lacks the repository's address
      navbar_persistent: [] # the sidebar has the search box already
    myst_heading_anchors: 3
    nb_execution_show_tb: true
    nb_merge_streams: true
    autodoc_typehints: none
    autodoc_member_order: bysource
