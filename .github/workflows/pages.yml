name: Pages

# Publishing is a decision, so this runs only when started by hand.
on: workflow_dispatch

permissions:
  contents: read
  pages: write
  id-token: write

concurrency: pages

jobs:
  publish:
    runs-on: ubuntu-latest
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
      - run: make run
      - uses: actions/upload-pages-artifact@v3
        with:
          path: html
      - id: deploy
        uses: actions/deploy-pages@v4
