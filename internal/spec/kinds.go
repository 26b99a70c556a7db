package spec

import (
	"fmt"
	"slices"
	"strings"
)

// Kind is what a reference points at.
type Kind string

// The kinds that code treats by name. The other GCP kinds are only rows of Kinds.
const (
	KindGroup        Kind = "Group"
	KindUser         Kind = "User"
	KindTag          Kind = "Tag"
	KindTagKey       Kind = "TagKey"
	KindOrganization Kind = "Organization"
	KindFolder       Kind = "Folder"
	KindProject      Kind = "Project"
	KindInstance     Kind = "Instance"
	KindDisk         Kind = "Disk"
	KindBucket       Kind = "Bucket"
	// KindOther is a GCP resource outside the table, known by its full name alone.
	KindOther Kind = "Resource"
)

// APIGroup is the service that a kind belongs to.
type APIGroup string

// The services that code treats by name.
const (
	KeystoneAPI        APIGroup = "identity.openstack.org"
	ResourceManagerAPI APIGroup = "cloudresourcemanager.googleapis.com"
	ComputeAPI         APIGroup = "compute.googleapis.com"
)

// KindInfo is one row of the table of GCP kinds.
type KindInfo struct {
	Kind Kind
	API  APIGroup
	// Alias is the service's own word for the kind, where another service has taken it. It needs an apiGroup.
	Alias Kind
	// Paths are the forms of the full resource name after //API/. A place is {project}, {name}, {dataset},
	// or one of {zone}, {region} and {location}.
	Paths      []string
	Selectable bool
}

// Kinds is the table of GCP kinds. It drives parsing, look-up, help and the docs.
func Kinds() []KindInfo {
	const global, located = "projects/{project}/global/", "projects/{project}/locations/{location}/"
	const zonal, regional = "projects/{project}/zones/{zone}/", "projects/{project}/regions/{region}/"
	return []KindInfo{
		{Kind: KindOrganization, API: ResourceManagerAPI, Paths: []string{"organizations/{name}"}},
		{Kind: KindFolder, API: ResourceManagerAPI, Paths: []string{"folders/{name}"}},
		{Kind: KindProject, API: ResourceManagerAPI, Paths: []string{"projects/{name}"}, Selectable: true},
		{Kind: KindInstance, API: ComputeAPI, Paths: []string{zonal + "instances/{name}"}, Selectable: true},
		{Kind: KindDisk, API: ComputeAPI, Paths: []string{zonal + "disks/{name}", regional + "disks/{name}"}, Selectable: true},
		{Kind: "Snapshot", API: ComputeAPI, Paths: []string{global + "snapshots/{name}"}},
		{Kind: "Image", API: ComputeAPI, Paths: []string{global + "images/{name}"}},
		{Kind: "Network", API: ComputeAPI, Paths: []string{global + "networks/{name}"}},
		{Kind: "Subnetwork", API: ComputeAPI, Paths: []string{regional + "subnetworks/{name}"}},
		{Kind: "Firewall", API: ComputeAPI, Paths: []string{global + "firewalls/{name}"}},
		{Kind: KindBucket, API: "storage.googleapis.com", Paths: []string{"projects/_/buckets/{name}"}, Selectable: true},
		{Kind: "SQLInstance", Alias: KindInstance, API: "sqladmin.googleapis.com", Paths: []string{"projects/{project}/instances/{name}"}},
		{Kind: "Cluster", API: "container.googleapis.com", Paths: []string{located + "clusters/{name}"}},
		{Kind: "Service", API: "run.googleapis.com", Paths: []string{located + "services/{name}"}},
		{Kind: "Job", API: "run.googleapis.com", Paths: []string{located + "jobs/{name}"}},
		{Kind: "Dataset", API: "bigquery.googleapis.com", Paths: []string{"projects/{project}/datasets/{name}"}},
		{Kind: "Table", API: "bigquery.googleapis.com", Paths: []string{"projects/{project}/datasets/{dataset}/tables/{name}"}},
		{Kind: "Repository", API: "artifactregistry.googleapis.com", Paths: []string{located + "repositories/{name}"}},
		{Kind: "Secret", API: "secretmanager.googleapis.com", Paths: []string{"projects/{project}/secrets/{name}", located + "secrets/{name}"}},
		{Kind: "Topic", API: "pubsub.googleapis.com", Paths: []string{"projects/{project}/topics/{name}"}},
		{Kind: "ServiceAccount", API: "iam.googleapis.com", Paths: []string{"projects/{project}/serviceAccounts/{name}"}},
		{Kind: "KeyRing", API: "cloudkms.googleapis.com", Paths: []string{located + "keyRings/{name}"}},
	}
}

// FindKind finds a GCP kind in any letter case. The API group may be empty.
func FindKind(api APIGroup, kind Kind) (KindInfo, error) {
	var kinds, apis []string
	for _, info := range Kinds() {
		apis = append(apis, string(info.API))
		if api != "" && api != info.API {
			continue
		}
		if info.Kind.Is(kind) || api != "" && info.Alias != "" && info.Alias.Is(kind) {
			return info, nil
		}
		kinds = append(kinds, string(info.Kind))
	}
	if len(kinds) == 0 {
		return KindInfo{}, fmt.Errorf("unknown apiGroup %q; the known ones are %s", api, strings.Join(slices.Compact(apis), ", "))
	}
	return KindInfo{}, fmt.Errorf("unknown kind %q; the known ones are %s", kind, strings.Join(kinds, ", "))
}

// Is compares kinds in any letter case.
func (k Kind) Is(other Kind) bool { return strings.EqualFold(string(k), string(other)) }

// Word is the kind as KIND/NAME writes it.
func (k Kind) Word() string { return strings.ToLower(string(k)) }

// InProject reports whether the kind's full name holds a project besides its own name.
func (k KindInfo) InProject() bool { return strings.Contains(k.Paths[0], "{project}") }
