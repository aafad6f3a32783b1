# Countersign on MongoDB and NATS, with keys on. See docs/docker.md.
name: countersign

services:
  countersign:
    build: .
    restart: unless-stopped
    environment:
      COUNTERSIGN_ADMIN_KEY: ${COUNTERSIGN_ADMIN_KEY:?set it to a long random text}
      COUNTERSIGN_STORE: mongodb://mongodb:27017/countersign?replicaSet=rs0
      COUNTERSIGN_NATS: nats://nats:4222
      COUNTERSIGN_NATS_TOKEN: ${COUNTERSIGN_NATS_TOKEN:?set it to a long random text}
    ports:
      - 127.0.0.1:5000:5000
    networks: [default, store]
    depends_on:
      mongodb:
        condition: service_healthy
      nats:
        condition: service_started

  # It has no login, so it has no published port, and only the server is on its network.
  mongodb:
    image: mongo:8
    restart: unless-stopped
    command: [--replSet, rs0, --bind_ip_all]
    networks: [store]
    volumes:
      - mongodb:/data/db
    healthcheck:
      # The first check makes the replica set. It is healthy once it is the primary.
      test:
        - CMD
        - mongosh
        - --quiet
        - --eval
        - |
          if (!db.hello().setName) {
            rs.initiate({_id: "rs0", members: [{_id: 0, host: "mongodb:27017"}]});
          }
          quit(db.hello().isWritablePrimary ? 0 : 1);
      interval: 5s
      timeout: 10s
      start_period: 60s

  nats:
    image: nats:2
    restart: unless-stopped
    command:
      - --jetstream
      - --store_dir=/data
      - --auth=${COUNTERSIGN_NATS_TOKEN:?set it to a long random text}
    ports:
      - 127.0.0.1:4222:4222
    volumes:
      - nats:/data

networks:
  store:
    internal: true

volumes:
  mongodb:
  nats:
