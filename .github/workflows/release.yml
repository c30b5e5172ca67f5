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
        target: [linux-x64, linux-arm64, windows-x64, macos-arm64, macos-x64]
        python: ["3.11"]
        include:
          - { target: wheel, python: "3.10" }
          - { target: wheel, python: "3.11" }
          - { target: wheel, python: "3.12" }
          - { target: wheel, python: "3.13" }
    runs-on: ubuntu-latest
    container: python:${{ matrix.python }}-bookworm
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: tools/package ${{ matrix.target }}
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}-${{ matrix.python }}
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
