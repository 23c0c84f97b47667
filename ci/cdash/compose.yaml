# A CDash of one's own; README.md here has the steps, and says what has been tried.
name: perfrepro-cdash

services:
  website:
    image: kitware/cdash:v5.3.0
    restart: unless-stopped
    ports:
      - "127.0.0.1:8080:8080"
    environment:
      APP_KEY: ${CDASH_APP_KEY:?set CDASH_APP_KEY to 32 random characters}
      APP_URL: ${CDASH_APP_URL:-http://localhost:8080}
      DB_HOST: database
      DB_PORT: "5432"
      DB_DATABASE: cdash
      DB_USERNAME: cdash
      DB_PASSWORD: ${CDASH_DB_PASSWORD:?set CDASH_DB_PASSWORD}
      # With no queue, "accepted" means parsed and stored, and no worker container is needed.
      QUEUE_CONNECTION: sync
      VALIDATE_SUBMISSIONS: REJECT
    volumes:
      - storage:/cdash/storage
    depends_on:
      database:
        condition: service_healthy

  database:
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_DB: cdash
      POSTGRES_USER: cdash
      POSTGRES_PASSWORD: ${CDASH_DB_PASSWORD:?set CDASH_DB_PASSWORD}
    volumes:
      - database:/var/lib/postgresql
    healthcheck:
      test: ["CMD", "pg_isready", "--username", "cdash"]
      interval: 5s
      retries: 20

volumes:
  storage:
  database:
