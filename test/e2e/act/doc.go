// Package act tests the real action.yml and Dockerfile, under act and under the `docker run` of GitHub's runner.
package act
