# Run this by hand on main to release bot.__version__: the image, the tags that name it, and the Python package.
#
# Set up once:
# - an environment named `release`, and this workflow as the package's trusted publisher;
# - the repository variable IMAGE_REGISTRY: the host of GitHub's container registry, which takes the job's token.
name: Release

on:
  workflow_dispatch:

permissions: {}

concurrency:
  group: release

jobs:
  build:
    name: Test and build
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: actions/setup-python@a309ff8b426b58ec0e2a45f0f869d46889d02405 # v6.2.0
        with:
          python-version: "3.13"
      - name: Build the wheel and the sdist
        run: |
          python -m pip install uv
          uv build
      - uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with:
          name: dist
          path: dist/
          if-no-files-found: error
      - name: Lint, check types and test
        run: .ci/run

  image:
    name: Publish the image and the tags
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 30
    environment: release
    permissions:
      contents: write # The tags.
      packages: write # The image.
    env:
      REGISTRY: ${{ vars.IMAGE_REGISTRY }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: true # To push the tags.
      - name: Let Docker build and run arm64
        run: |
          sudo apt-get update -qq && sudo apt-get install -y -qq qemu-user-static
          docker buildx create --use
      - name: Build, try, push and tag
        env:
          TOKEN: ${{ github.token }}
        run: |
          docker login "${REGISTRY:?Set the repository variable IMAGE_REGISTRY}" --username "$GITHUB_ACTOR" --password-stdin <<< "$TOKEN"
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          python3 scripts/release.py "$REGISTRY/$GITHUB_REPOSITORY"

  package:
    name: Publish the package
    # Last, because a published version can never be replaced.
    needs: image
    runs-on: ubuntu-latest
    timeout-minutes: 10
    environment: release
    permissions:
      id-token: write # Trusted publishing.
    steps:
      - uses: actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0
        with:
          name: dist
          path: dist/
      - uses: pypa/gh-action-pypi-publish@ed0c53931b1dc9bd32cbe73a98c7f6766f8a527e # v1.13.0
