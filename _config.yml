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
  - _build
  - results
  - runs
  - slides
  - tests

execute:
  execute_notebooks: "off" # book/outputs.py runs them

parse:
  myst_enable_extensions: [dollarmath]

sphinx:
  extra_extensions: [sphinxcontrib.katex, sphinx.ext.autodoc, sphinx.ext.napoleon, book.site.extension]
  config:
    html_math_renderer: katex
    katex_css_path: katex/katex.min.css
    html_css_files: [book.css]
    html_js_files: [book.js]
    html_context: {default_mode: auto}
    templates_path: [book/site/templates]
    html_theme_options:
      article_header_end: [edition-switch.html, article-header-buttons.html]
      use_download_button: false # it would give the source, which lacks the repository's address
      navbar_persistent: [] # the sidebar has the search box already
    myst_heading_anchors: 3
    autodoc_typehints: none
    autodoc_member_order: bysource
