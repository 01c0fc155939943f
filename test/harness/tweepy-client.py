"""Reads {url, token, expression} as JSON, and prints the expression's value."""
import json
import sys
from urllib.parse import urlsplit

order = json.load(sys.stdin)
stack = urlsplit(order["url"])


def confine(event, args):
    """Runs before each look-up and connection, whichever library makes it."""
    if event in ("socket.getaddrinfo", "socket.connect"):
        address = args[:2] if event == "socket.getaddrinfo" else args[1]
        if address != (stack.hostname, stack.port):
            raise PermissionError(f"{address} is not the stack")


sys.addaudithook(confine)

import requests
import tweepy


class WithoutTls(requests.adapters.HTTPAdapter):
    """tweepy has a setting for the host, but none for the scheme."""

    def send(self, request, **options):
        request.url = request.url.replace("https:", "http:", 1)
        return super().send(request, **options)


auth = tweepy.OAuth2BearerHandler(order["token"])
api = tweepy.API(auth, host=stack.netloc, upload_host=stack.netloc)
api.session.trust_env = False
api.session.mount("https://", WithoutTls())
print(json.dumps(eval(order["expression"], {"api": api, "tweepy": tweepy})))
