# act builds this with the classic builder, so nothing here may need BuildKit.
FROM golang:1.26-alpine AS build
WORKDIR /src
COPY go.mod go.sum ./
COPY cmd cmd
COPY internal internal
COPY sarif sarif
ARG VERSION
RUN CGO_ENABLED=0 go build -trimpath -buildvcs=false \
    -ldflags "-s -w -X github.com/rampart/rampart/internal/version.release=$VERSION" \
    -o /rampart ./cmd/rampart

FROM docker:28-cli AS docker

# Alpine gives GitLab CI its shell, and rampart the public certificate authorities.
FROM alpine:3
COPY --from=docker /usr/local/bin/docker /usr/local/bin/
COPY --from=docker /usr/local/libexec/docker/cli-plugins/docker-buildx /usr/local/libexec/docker/cli-plugins/
COPY --from=build /rampart /usr/local/bin/
# Under this name, which action.yml uses, rampart runs the action whatever its arguments.
RUN ln -s rampart /usr/local/bin/rampart-action
# Otherwise buildx leaves root's files in the runner's home.
ENV BUILDX_CONFIG=/tmp/buildx
ENTRYPOINT ["/usr/local/bin/rampart"]
CMD ["action"]
