package gcp_test

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"
	"time"

	pb "cloud.google.com/go/resourcemanager/apiv3/resourcemanagerpb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tagroll/tagroll/internal/sandbox/gcp"
)

func TestProjectIsBoundListedAndUnbound(t *testing.T) {
	f := setUp(t, gcp.Options{OmitNamespacedNames: true})
	client, prod := f.bindings("global"), f.Value("123/env/prod")
	const byID = "//cloudresourcemanager.googleapis.com/projects/shop"

	bind, err := client.CreateTagBinding(t.Context(), &pb.CreateTagBindingRequest{TagBinding: &pb.TagBinding{Parent: byID, TagValue: prod.Name}})
	require.NoError(t, err)
	assert.Empty(t, bind.Name())
	made, err := bind.Wait(t.Context())
	require.NoError(t, err)
	assert.Equal(t, "//cloudresourcemanager.googleapis.com/projects/"+f.project.ID, made.GetParent())
	assert.Equal(t, []string{"123/env/prod"}, f.Tags(f.project))

	listed, err := client.ListTagBindings(t.Context(), &pb.ListTagBindingsRequest{Parent: byID}).Next()
	require.NoError(t, err)
	assert.Empty(t, listed.GetTagValueNamespacedName())
	f.Configure(func(o *gcp.Options) { o.OmitNamespacedNames = false })
	f.get(crm+"tagBindings/?pageSize=0&parent="+byID).is(200, "123/env/prod")

	unbind, err := client.DeleteTagBinding(t.Context(), &pb.DeleteTagBindingRequest{Name: listed.GetName()})
	require.NoError(t, err)
	require.NoError(t, unbind.Wait(t.Context()))
	assert.Empty(t, f.Tags(f.project))
	assert.JSONEq(t, "{}", f.get(crm+"tagBindings?parent="+byID).body)
	f.unbind(f.project, prod.Name).is(404, "NOT_FOUND")
}

func TestComputeOperationEndsOnTimeWithoutAPoll(t *testing.T) {
	f := setUp(t, gcp.Options{OperationTime: time.Second})
	op, err := f.bindings(zone).CreateTagBinding(t.Context(), &pb.CreateTagBindingRequest{
		TagBinding: &pb.TagBinding{Parent: f.vm.FullName, TagValueNamespacedName: "123/env/dev"},
	})
	require.NoError(t, err)
	_, err = op.Poll(t.Context())
	require.NoError(t, err)
	assert.False(t, op.Done())
	assert.Empty(t, f.Tags(f.vm))
	f.get(crm+op.Name()).is(400, "Operation location 'us-central1-a' does not match service location 'global'")
	f.bind(f.vm, "123/env/prod").is(400, "another tag binding operation in progress")

	f.advance(time.Second)
	assert.Equal(t, []string{"123/env/dev"}, f.Tags(f.vm))
	_, err = op.Wait(t.Context())
	require.NoError(t, err)

	f.unbind(f.vm, f.Value("123/env/dev").Name).is(200, "operations/rdtb.us-central1-a.")
	f.FinishOperations()
	assert.Empty(t, f.Tags(f.vm))
}

func TestASlowWriteKeepsItsResourceBusy(t *testing.T) {
	f := setUp(t, gcp.Options{WriteTime: 500 * time.Millisecond})
	f.AddKey(f.org, "team", "web")
	first := make(chan reply)
	go func() { first <- f.bind(f.project, "123/env/dev") }()
	require.Eventually(t, func() bool { return len(f.Writes()) == 1 }, time.Minute, time.Millisecond)
	f.bind(f.project, "123/team/web").is(400, "in progress")
	(<-first).is(200, `"done":true`)
	assert.Equal(t, []string{"123/env/dev"}, f.Tags(f.project))
}

func TestHostsAndNamesAreStrict(t *testing.T) {
	f := setUp(t, gcp.Options{})
	account := f.Add(f.project, gcp.Spec{Kind: gcp.ServiceAccount, Name: "ci"})
	list := func(host, parent string) reply {
		return f.get(host + "/v3/effectiveTags?parent=" + url.QueryEscape(parent))
	}
	const instances = "//compute.googleapis.com/projects/shop/zones/us-central1-a/instances/"

	list(host(zone), instances+f.vm.ID).is(200)
	list("http://us-central1-a-127.0.0.1:1", f.vm.FullName).is(200)
	list("http://127.0.0.1:1", f.project.FullName).is(200)
	list("http://127.0.0.1:1", f.vm.FullName).is(400)
	list(host(zone), instances+"web-1").is(403, "compute.instances.listEffectiveTags")
	list(host("global"), f.vm.FullName).is(400, "Did you forget to specify the correct location?")
	list(host("us-central1"), f.vm.FullName).is(403, "may not exist in this location")
	list(host(zone), f.project.FullName).is(403, "resourcemanager.hierarchyNodes.listEffectiveTags")
	list(host("us-centrl1"), f.vm.FullName).is(404, "DOCTYPE")
	list("https://global-cloudresourcemanager.googleapis.com", f.project.FullName).is(404)
	list("https://compute.googleapis.com", f.project.FullName).is(404)
	list(host("global"), "projects/shop").is(400)
	list(host("global"), "//iam.googleapis.com/projects/shop/serviceAccounts/"+account.ID).is(200)
	list(host("global"), "//iam.googleapis.com/projects/shop/serviceAccounts/"+account.Name).is(403)
	f.get(host(zone) + "/v3/" + f.env.Name).is(400)

	f.Delete(f.vm)
	again := f.Add(f.project, gcp.Spec{Kind: gcp.Instance, Name: "web-1", Location: zone})
	list(host(zone), f.vm.FullName).is(403)
	list(host(zone), again.FullName).is(200)
}

func TestBindingRules(t *testing.T) {
	f := setUp(t, gcp.Options{})
	f.AddKey(f.AddProject(f.org, "other", nil), "own", "x")
	f.AddSystemKey("google:AppHub", "environment", "test")
	const system = "google:AppHub/environment/test"
	f.bind(f.project, system).is(403)
	require.NoError(t, f.Bind(f.project, system))

	f.unbind(f.project, f.Value(system).Name).is(400, "cannot be removed")
	f.bind(f.project, "123/env/dev").is(200)
	f.bind(f.project, "123/env/dev").is(409, "ALREADY_EXISTS", "EXISTING_BINDING")
	f.bind(f.project, "123/env/prod").is(400, "FAILED_PRECONDITION", "same TagKey")
	f.bind(f.project, "123/env/nope").is(403, "or it may not exist")
	f.bind(f.project, "other/own/x").is(400, "outside")
	f.do(http.MethodPost, crm+"tagBindings", `{"tagValue":"tagValues/1","tagValueNamespacedName":"a/b/c"}`).is(400, "Exactly one")
	assert.Equal(t, []string{"123/env/dev", system}, f.Tags(f.project))

	for i := range 48 {
		f.bind(f.project, f.AddKey(f.org, fmt.Sprint("k", i), "v").NamespacedName+"/v").is(200)
	}
	f.bind(f.project, f.AddKey(f.org, "last", "v").NamespacedName+"/v").is(400, "limit of 50")
	assert.Len(t, f.Tags(f.project), 50)
}

func TestDynamicValues(t *testing.T) {
	f := setUp(t, gcp.Options{})
	ticket := f.AddDynamicKey(f.project, "ticket", "[0-9]+")
	f.AddDynamicKey(f.project, "owner", ".+")
	f.get(crm+ticket.Name).is(200, `"allowedValuesRegex"`)
	f.get(crm + "tagValues/namespaced?name=shop/ticket/7").is(403)
	f.bind(f.project, "shop/ticket/7a").is(400, "regex")
	assert.NotContains(t, f.bind(f.project, f.project.ID+"/ticket/7").is(200, "/"+ticket.Name).body, `"tagValue"`)
	f.bind(f.project, "shop/owner/a b").is(200)
	f.unbind(f.project, ticket.Name).is(200)
	assert.Equal(t, []string{"shop/owner/a b"}, f.Tags(f.project))
}

func TestTheNearestValueIsInEffect(t *testing.T) {
	f := setUp(t, gcp.Options{PageSize: 1})
	f.AddKey(f.org, "team", "web")
	f.AddKey(f.org, "cost", "retail")
	for value, r := range map[string]*gcp.Resource{"env/dev": f.org, "cost/retail": f.org, "env/prod": f.folder, "team/web": f.vm} {
		require.NoError(t, f.Bind(r, "123/"+value))
	}
	inherited := map[string]bool{}
	for tag, err := range f.bindings(zone).ListEffectiveTags(t.Context(), &pb.ListEffectiveTagsRequest{Parent: f.vm.FullName}).All() {
		require.NoError(t, err)
		inherited[tag.GetNamespacedTagValue()] = tag.GetInherited()
	}
	assert.Equal(t, map[string]bool{"123/team/web": false, "123/env/prod": true, "123/cost/retail": true}, inherited)
}

func TestChosenWritesFail(t *testing.T) {
	f := setUp(t, gcp.Options{})
	f.Configure(func(o *gcp.Options) {
		o.Fail = func(w gcp.Write) *gcp.Failure {
			assert.Empty(t, f.Tags(w.Resource))
			return &gcp.Failure{Code: gcp.PermissionDenied, Message: "no", InOperation: w.Tag == "123/env/prod"}
		}
	})
	f.bind(f.vm, "123/env/dev").is(403)
	assert.Empty(t, f.Writes())
	for _, r := range []*gcp.Resource{f.vm, f.project} {
		op, err := f.bindings(r.Location).CreateTagBinding(t.Context(), &pb.CreateTagBindingRequest{
			TagBinding: &pb.TagBinding{Parent: r.FullName, TagValueNamespacedName: "123/env/prod"},
		})
		require.NoError(t, err)
		_, err = op.Wait(t.Context())
		require.ErrorContains(t, err, "PermissionDenied")
		assert.Empty(t, f.Tags(r))
	}
	require.Len(t, f.Writes(), 2)
	assert.False(t, f.Writes()[0].Applied)
}
