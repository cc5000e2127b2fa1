"""The ports on which the tests start their servers."""

import socket

import pytest

from tests.services import free_port


def test_a_port_goes_to_nobody_who_asks_for_any_port():
    reserved = {free_port() for _ in range(50)}
    assert len(reserved) == 50
    for _ in range(5000):
        with socket.create_server(("127.0.0.1", 0)) as other:
            assert other.getsockname()[1] not in reserved


def test_a_port_refuses_callers_except_while_its_server_runs():
    address = ("127.0.0.1", free_port())
    for _ in range(2):
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(address)
        with socket.create_server(address) as server, socket.create_connection(address):
            server.accept()[0].close()
