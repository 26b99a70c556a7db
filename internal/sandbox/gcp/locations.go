package gcp

import (
	"maps"
	"slices"
	"strings"
)

const global = "global"

// knownLocations has the usual regions, their zones and the multi-regions. Seeding adds to it.
func knownLocations() map[string]bool {
	known := map[string]bool{}
	for region := range strings.FieldsSeq(`africa-south1 asia-east1 asia-east2 asia-northeast1 asia-northeast2
		asia-northeast3 asia-south1 asia-southeast1 australia-southeast1 europe-central2 europe-north1 europe-west1
		europe-west2 europe-west3 europe-west4 europe-west6 me-west1 northamerica-northeast1 southamerica-east1
		us-central1 us-east1 us-east4 us-south1 us-west1 us-west2`) {
		for _, suffix := range []string{"", "-a", "-b", "-c"} {
			known[region+suffix] = true
		}
	}
	for other := range strings.FieldsSeq("us-central1-f us-east1-d europe-west1-d us eu europe asia asia1 eur4 eur5 nam4") {
		known[other] = true
	}
	return known
}

func isZone(location string) bool   { return strings.Count(location, "-") == 2 }
func isRegion(location string) bool { return strings.Count(location, "-") == 1 }

func (s *Server) locationsWhere(keep func(string) bool) []string {
	return where(slices.Sorted(maps.Keys(s.locations)), keep)
}

func (s *Server) unreachable(location string) bool {
	return slices.Contains(s.opts.Unreachable, location)
}

func locationDown(location string) *apiError {
	return errorf(Unavailable, "The service is currently unavailable in %s.", location)
}
