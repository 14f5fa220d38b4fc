name: Publish the book

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: write # for the notebooks branch, which Colab opens
  pages: write
  id-token: write

concurrency:
  group: pages

jobs:
  publish:
    runs-on: ubuntu-latest
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    env:
      ANNOTATED_TRANSFORMER_REPOSITORY: ${{ github.server_url }}/${{ github.repository }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-name: programs
          create-args: -c conda-forge --file requirements/programs.txt
      - id: pages
        uses: actions/configure-pages@v5
      - name: Build the book, and publish the notebooks
        env:
          ANNOTATED_TRANSFORMER_SITE: ${{ steps.pages.outputs.base_url }}
        run: |
          export PATH="$PATH:$MAMBA_ROOT_PREFIX/envs/programs/bin"
          make book downloads
          .venv/bin/python -m book publish origin
      - uses: actions/upload-pages-artifact@v3
        with:
          path: _build/html
      - id: deploy
        uses: actions/deploy-pages@v4
