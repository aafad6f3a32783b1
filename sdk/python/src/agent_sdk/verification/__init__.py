"""The SDK under the import path of the verification system specification."""
