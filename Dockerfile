# act builds this with the classic builder, so nothing here may need BuildKit.
# Only this stage runs commands, and it cross-compiles, so a release needs no emulator.
FROM --platform=${BUILDPLATFORM:-linux} golang:1.26-alpine AS build
WORKDIR /src
COPY go.mod go.sum ./
COPY cmd cmd
COPY internal internal
COPY sarif sarif
ARG VERSION
ARG TARGETARCH
RUN CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -buildvcs=false \
    -ldflags "-s -w -X github.com/rampart/rampart/internal/version.release=$VERSION" \
    -o /out/usr/local/bin/rampart ./cmd/rampart
# Under this name, which action.yml uses, rampart runs the action whatever its arguments.
RUN ln -s rampart /out/usr/local/bin/rampart-action
# With a new id in each job, buildx would leave a new copy of the context in the engine's cache.
RUN mkdir -p /out/var/buildx && chmod 1777 /out/var/buildx && printf rampart >/out/var/buildx/.buildNodeID

FROM docker:29-cli AS docker

# Alpine gives GitLab CI its shell, and rampart the public certificate authorities.
FROM alpine:3
COPY --from=docker /usr/local/bin/docker /usr/local/bin/
COPY --from=docker /usr/local/libexec/docker/cli-plugins/docker-buildx /usr/local/libexec/docker/cli-plugins/
COPY --from=build /out/ /
# Otherwise buildx leaves root's files in the runner's home.
ENV BUILDX_CONFIG=/var/buildx BUILDKIT_NO_CLIENT_TOKEN=1
# By this label rampart knows that the image that it runs in can be the prober.
LABEL rampart.image=true
ENTRYPOINT ["/usr/local/bin/rampart"]
CMD ["action"]
