# Traefik's static configuration. Run `traefik --configFile=gateway/traefik.yml` in the parent directory.
global:
  checkNewVersion: false
  sendAnonymousUsage: false

entryPoints:
  apps:
    address: ":8089"
    http:
      # Dot segments are resolved before routing. An encoded slash stays part of its segment, as an id may contain one.
      sanitizePath: true
      encodedCharacters: { allowEncodedSlash: true, allowEncodedNullCharacter: false }
    transport:
      # A write timeout would end streams. The read timeout applies only until the request has been read.
      respondingTimeouts: { readTimeout: 15s, writeTimeout: 0s }

providers:
  file: { filename: gateway/routes.yml, watch: false }

log: { level: WARN, noColor: true }
