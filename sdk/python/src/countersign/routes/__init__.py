"""The server's routes, each written once for both clients. A method has its route's operation id."""
