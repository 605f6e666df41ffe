# Build with `companion book`. CONTRIBUTING.md explains the toolchain.
title: Bayesian Modelling, Checked
author: the Bayes Companion contributors
copyright: "2027"
exclude_patterns: [chapters/numbers]

execute:
  execute_notebooks: "off" # companion.publishing runs the pages, and caches them

parse:
  myst_enable_extensions: [colon_fence, deflist, dollarmath]

html:
  extra_footer: Text under CC BY 4.0, code under the MIT licence.

latex:
  use_jupyterbook_latex: false

sphinx:
  extra_extensions: [companion.publishing.extension]
  recursive_update: true
  config:
    language: en
    numfig: false
    myst_heading_anchors: 3
    nb_custom_formats:
      .md: [nbformat.reads, { as_version: 4 }] # the extension swaps each source
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
    mathjax_path: mathjax/tex-chtml.js
    templates_path: [_templates]
    copybutton_prompt_text: '\$ |>>> |\.\.\. '
    copybutton_prompt_is_regexp: true
    copybutton_line_continuation_character: \
    html_copy_source: false
    html_favicon: _static/favicon.svg
    html_context:
      default_mode: auto
    html_theme_options:
      navbar_persistent: [] # or the phone's menu button does nothing
      article_header_end: [page-buttons, article-header-buttons]
      use_download_button: false
      use_fullscreen_button: false
      pygments_light_style: github-light-high-contrast
      pygments_dark_style: github-dark-high-contrast
