"""signatures.py REQUESTS: fails unless botocore signs each request in a proxy's log as its sender did.

It prints how many there were. The target is decoded and then encoded as botocore would, as a store does.
"""

import json
import re
import sys
from pathlib import Path
from urllib.parse import parse_qsl, unquote

from botocore.auth import S3SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from botocore.utils import percent_encode
from store import KEYS

AUTHORIZATION = (
    r"AWS4-HMAC-SHA256 Credential=(\w+)/\d+/([\w-]+)/s3/aws4_request, SignedHeaders=(.+), Signature=(.+)"
)
MAY_BE_UNSIGNED = {"accept", "authorization", "content-length", "expect", "range", "user-agent"}


def check(record):
    headers = record["headers"]
    key_id, region, names, signature = re.fullmatch(AUTHORIZATION, headers["authorization"]).groups()
    path, _, query = record["target"].partition("?")
    request = AWSRequest(
        record["request"].split()[0],
        f"http://{headers['host']}{percent_encode(unquote(path), safe='/~')}",
        {name: value for name, value in headers.items() if name not in MAY_BE_UNSIGNED},
        params=dict(parse_qsl(query, keep_blank_values=True)),
    )
    request.context["timestamp"] = headers["x-amz-date"]
    signer = S3SigV4Auth(Credentials(key_id, KEYS[key_id]), "s3", region)
    text = signer.string_to_sign(request, signer.canonical_request(request))
    assert headers["x-amz-content-sha256"] == record["digest"], record
    assert names == signer.signed_headers(signer.headers_to_sign(request)), record
    assert signature == signer.signature(text, request), record


lines = Path(sys.argv[1]).read_text().splitlines()
for line in lines:
    check(json.loads(line))
print(len(lines))
