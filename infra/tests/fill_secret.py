"""Fills a secret on the emulator: fill_secret.py ENDPOINT ID VALUE."""

import sys

import boto3

endpoint, secret, value = sys.argv[1:]
session = boto3.Session(aws_access_key_id="test", aws_secret_access_key="test", region_name="us-east-1")
session.client("secretsmanager", endpoint_url=endpoint).put_secret_value(SecretId=secret, SecretString=value)
