name: Release

# Publishing a release builds its files and attaches them.
on:
  release:
    types: [published]

permissions:
  contents: read

jobs:
  package:
    strategy:
      matrix:
        # Without targets, tools/package builds every file. The Godot and Unity packages need all platforms in one job.
        include:
          - { python: "3.11", targets: "" }
          - { python: "3.10", targets: wheel }
          - { python: "3.12", targets: wheel }
          - { python: "3.13", targets: wheel }
    runs-on: ubuntu-latest
    container: python:${{ matrix.python }}-bookworm
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v4
      - run: tools/package ${{ matrix.targets }}
      - uses: actions/upload-artifact@v4
        with:
          name: python-${{ matrix.python }}
          path: dist/
          if-no-files-found: error

  attach:
    needs: package
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: gh release upload "$TAG" dist/* --clobber --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
          TAG: ${{ github.event.release.tag_name }}
