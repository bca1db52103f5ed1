"""Runs LocalStack without Docker, on the loopback interface only."""

import functools

from localstack.runtime.main import main
from twisted.internet import endpoints

# LocalStack's gateway ignores the host in GATEWAY_LISTEN, and would listen on every interface.
endpoints.TCP4ServerEndpoint = functools.partial(endpoints.TCP4ServerEndpoint, interface="127.0.0.1")

main()
