"""Talking over NATS: from peer to peer, and to the service."""
