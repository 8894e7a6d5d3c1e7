# `make test-hardware`. The top-level Makefile includes this.
