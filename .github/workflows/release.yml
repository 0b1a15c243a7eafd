name: Release

# Pushing release/v1.2.3 creates v1.2.3, one commit further on, once its image exists.
# So a version's tag never moves, which Go's checksum database would take for tampering.
on:
  push:
    tags: ["release/v*"]

permissions: {}

concurrency: release

jobs:
  release:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: write
      packages: write
    env:
      IMAGE: ghcr.io/rampart/rampart
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
      - uses: actions/setup-go@v6
        with:
          go-version: 1.26.x # as in the Dockerfile
          cache: false

      - name: Check the version and run the tests
        run: |
          version=${GITHUB_REF_NAME#release/}
          .github/release/check "$version"
          echo "VERSION=$version" >>"$GITHUB_ENV"
          go test ./...

      - name: Build the binaries
        run: .github/release/binaries "$VERSION" "$RUNNER_TEMP/dist"

      - uses: docker/setup-buildx-action@v4
      - name: Publish the image
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          docker buildx build --push --platform linux/amd64,linux/arm64 \
            --build-arg "VERSION=$VERSION" --tag "$IMAGE:$VERSION" \
            --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" \
            --label "org.opencontainers.image.version=$VERSION" \
            --label "org.opencontainers.image.licenses=MIT" .
          docker logout ghcr.io

      - name: Run the image as a user would, with no login
        run: |
          docker run --rm "$IMAGE:$VERSION" --version | grep -F "$VERSION"
          docker run --rm "$IMAGE:$VERSION" demo

      - name: Tag a commit whose action.yml uses the image
        run: .github/release/tag "$VERSION" "$IMAGE"

      - name: Publish the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          flags=(--verify-tag --generate-notes)
          [[ $VERSION != *-* ]] || flags+=(--prerelease)
          gh release create "$VERSION" "${flags[@]}" "$RUNNER_TEMP"/dist/*
