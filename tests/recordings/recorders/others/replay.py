"""Replays each file with placebo, and prints the status and the body that botocore's hook gets."""

import json
import os
import shutil
import sys

from placebo.pill import Pill

for file in sys.argv[2:]:
    folder = os.path.dirname(file)
    shutil.copy(file, f"{folder}/ec2.DescribeAddresses_1.json")
    pill = Pill()
    pill._data_path = folder
    response, body = pill.load_response("ec2", "DescribeAddresses")
    print(json.dumps({"status": response.status_code, "body": body}))
