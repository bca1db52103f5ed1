package handler

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/jumun/jumun/internal/httpserver"
)

const maxKeyLength = 255

var quotedStringUnescaper = strings.NewReplacer(`\"`, `"`, `\\`, `\`)

// parseIdempotencyKey returns the key in header, which may be bare or quoted as in the IETF draft. It returns a
// malformed-request error for a blank key or one above maxKeyLength.
func parseIdempotencyKey(header string) (string, error) {
	key := header
	if len(key) >= 2 && key[0] == '"' && key[len(key)-1] == '"' {
		key = quotedStringUnescaper.Replace(key[1 : len(key)-1])
	}
	if strings.TrimSpace(key) == "" || utf8.RuneCountInString(key) > maxKeyLength {
		return "", httpserver.NewMalformedError("Idempotency-Key must have 1 to 255 characters")
	}
	return key, nil
}

// parseIfMatch returns the versions in an If-Match header, quoted or not, or nil if any version is acceptable.
// A non-numeric tag becomes 0, which matches no version.
func parseIfMatch(ifMatch *string) (versions []int) {
	if ifMatch == nil || *ifMatch == "*" {
		return nil
	}
	for tag := range strings.SplitSeq(*ifMatch, ",") {
		// A proxy that compresses responses adds W/ to their tags, which does not change the version.
		version, _ := strconv.Atoi(strings.Trim(strings.TrimPrefix(strings.TrimSpace(tag), "W/"), `"`))
		versions = append(versions, version)
	}
	return versions
}
