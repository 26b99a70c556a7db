package gcp_test

import (
	"net/url"
	"testing"

	resourcemanager "cloud.google.com/go/resourcemanager/apiv3"
	pb "cloud.google.com/go/resourcemanager/apiv3/resourcemanagerpb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/api/option"

	"github.com/tagroll/tagroll/internal/sandbox/gcp"
)

func TestKeysAndValues(t *testing.T) {
	f := setUp(t, gcp.Options{PageSize: 1})
	scoped := f.AddProject(f.org, "example.com:proj", nil)
	key := f.AddKey(scoped, "équipe", "a b", "c")
	values, err := resourcemanager.NewTagValuesRESTClient(t.Context(), option.WithHTTPClient(f.client))
	require.NoError(t, err)

	for _, namespace := range []string{scoped.Name, scoped.ID} {
		value, err := values.GetNamespacedTagValue(t.Context(), &pb.GetNamespacedTagValueRequest{Name: namespace + "/équipe/a b"})
		require.NoError(t, err)
		assert.Equal(t, "example.com:proj/équipe/a b", value.GetNamespacedName())
		assert.Equal(t, key.Name, value.GetParent())
		f.get(crm+"tagKeys?parent=projects/"+namespace).is(200, `"parent":"projects/`+scoped.ID)
	}
	var names []string
	for value, err := range values.ListTagValues(t.Context(), &pb.ListTagValuesRequest{Parent: key.Name}).All() {
		require.NoError(t, err)
		names = append(names, value.GetShortName())
	}
	assert.Equal(t, []string{"a b", "c"}, names)

	token := f.get(crm + "tagValues?parent=" + key.Name).field("nextPageToken")
	f.get(crm+"tagValues?parent="+f.env.Name+"&pageToken="+url.QueryEscape(token)).is(400, "page token")
	f.get(crm+"tagKeys/namespaced?name=123/env").is(200, f.env.Name)
	f.get(crm + "tagKeys/namespaced?name=123/ENV").is(403)
	f.get(crm+"tagValues/1").is(403, "'tagValues/1' (or it may not exist)")
	f.get(crm+"tagValues/test").is(400, "Invalid CRM resource name")
}

func TestHierarchy(t *testing.T) {
	f := setUp(t, gcp.Options{PageSize: 1})
	f.AddProject(f.org, "example.com:proj", nil)
	f.RequestDeletion(f.AddProject(f.folder, "old", map[string]string{"tier": "gold"}))
	projects, err := resourcemanager.NewProjectsRESTClient(t.Context(), option.WithHTTPClient(f.client))
	require.NoError(t, err)

	project, err := projects.GetProject(t.Context(), &pb.GetProjectRequest{Name: "projects/example.com:proj"})
	require.NoError(t, err)
	assert.Equal(t, pb.Project_ACTIVE, project.GetState())
	f.get(crm+project.GetName()+"?$alt=json%3Benum-encoding=int").is(200, `"state":1`)
	f.get(crm+"organizations/123").is(200, `"state":"ACTIVE"`)
	f.get(crm+"folders?parent=organizations/123").is(200, f.folder.ID)
	f.get(crm + "projects/nope").is(403)
	f.get(crm + "projects").is(400)
	assert.Empty(t, f.get(crm+"projects?parent=folders/"+f.folder.ID).is(200, `"shop"`).field("nextPageToken"))

	for query, want := range map[string][]string{
		"":                                  {"shop", "example.com:proj", "old"},
		"labels.tier:gold AND state:ACTIVE": {"shop"},
		"id:sh* parent:organizations/123":   {"shop", "example.com:proj"},
	} {
		var ids []string
		for project, err := range projects.SearchProjects(t.Context(), &pb.SearchProjectsRequest{Query: query}).All() {
			require.NoError(t, err)
			ids = append(ids, project.GetProjectId())
		}
		assert.Equal(t, want, ids, query)
	}
}
