"""OpenStack Swift's four servers and its S3 API in one process, on loopback. Debian's own Python runs this file.

It takes a folder, an access key and a secret, prints its port, and ends when its input is closed.
"""

import io
import logging
import sys
from array import array
from pathlib import Path

import eventlet
import eventlet.hubs
import eventlet.wsgi
from swift.common import utils

utils.HASH_PATH_SUFFIX = b"tests"  # In place of /etc/swift/swift.conf, and before the servers are imported.
utils.eventlet_monkey_patch()


class Memory(dict):
    """In place of memcached. Swift takes an empty one for none."""

    def get(self, key, **_):
        return super().get(key)

    def set(self, key, value, **_):
        self[key] = value

    def delete(self, key, **_):
        self.pop(key, None)


def serve(app):
    from swift.common.http_protocol import SwiftHttpProtocol

    listener = eventlet.listen(("127.0.0.1", 0))
    options = {"protocol": SwiftHttpProtocol, "log": io.StringIO(), "log_output": False}
    eventlet.spawn(eventlet.wsgi.server, listener, app, capitalize_response_headers=False, **options)
    return listener.getsockname()[1]


def start(folder, access_key, secret):
    from swift.account.server import AccountController
    from swift.common.middleware import listing_formats, tempauth
    from swift.common.middleware.s3api import s3api
    from swift.common.ring import RingData
    from swift.container.server import ContainerController
    from swift.obj.server import ObjectController
    from swift.proxy.server import Application

    (folder / "disk").mkdir()
    conf = {"swift_dir": str(folder), "devices": str(folder), "mount_check": "false", "log_level": "ERROR"}
    # A listing must show a write at once, as on S3, however busy the machine is.
    conf |= {"container_update_timeout": "60", "fallocate_reserve": "0", "conn_timeout": "60", "node_timeout": "60"}
    for kind, server in {
        "account": AccountController,
        "container": ContainerController,
        "object": ObjectController,
    }.items():
        device = {"id": 0, "zone": 0, "ip": "127.0.0.1", "port": serve(server(conf)), "device": "disk", "weight": 1}
        RingData([array("H", [0, 0])], [device], 31).save(str(folder / f"{kind}.ring.gz"))

    app = Application(conf | {"account_autocreate": "true"})
    app = tempauth.filter_factory(conf, **{f"user_{access_key.replace(':', '_')}": f"{secret} .admin"})(app)
    app = listing_formats.filter_factory(conf)(s3api.filter_factory(conf, location="eu-central-1")(app))
    memory, log = Memory(is_there=True), (folder / "requests.log").open("a", buffering=1)

    def logged(environment, start_response):
        log.write(f"{environment['REQUEST_METHOD']} {environment['PATH_INFO']}?{environment.get('QUERY_STRING', '')}\n")
        environment["swift.cache"] = memory
        return app(environment, start_response)

    return serve(logged)


if __name__ == "__main__":
    utils.ThreadSafeSysLogHandler = lambda *_, **__: logging.StreamHandler()  # Not to the system's log.
    print(start(Path(sys.argv[1]), *sys.argv[2:]), flush=True)
    eventlet.hubs.trampoline(sys.stdin, read=True)
