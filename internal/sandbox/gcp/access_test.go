package gcp_test

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2/google"

	"github.com/tagroll/tagroll/internal/sandbox/gcp"
)

const (
	shop       = crm + "projects/shop"
	cloudScope = "https://www.googleapis.com/auth/cloud-platform"
	account    = "ci@shop.iam.gserviceaccount.com"
)

func (f *fixture) logIn(kind google.CredentialsType, file []byte) (string, error) {
	credentials, err := google.CredentialsFromJSONWithType(f.t.Context(), file, kind, cloudScope)
	require.NoError(f.t, err)
	token, err := credentials.TokenSource.Token()
	if err != nil {
		return "", err
	}
	return token.AccessToken, nil
}

func (f *fixture) federationFile(principal, account string) []byte {
	subjectPath := filepath.Join(f.t.TempDir(), "subject")
	file, subject := f.FederationFile(f.url, principal, subjectPath, account)
	require.NoError(f.t, os.WriteFile(subjectPath, []byte(subject), 0o600))
	return file
}

func TestEachLoginWritesAsItsPrincipal(t *testing.T) {
	f := setUp(t, gcp.Options{})
	const deployer = "deploy@shop.iam.gserviceaccount.com"
	f.AllowImpersonation("runner", deployer)
	for _, login := range []struct {
		principal, revoke string
		kind              google.CredentialsType
		file              []byte
	}{
		{account, account, google.ServiceAccount, f.ServiceAccountFile(f.url, account)},
		{"ann@example.com", "ann@example.com", google.AuthorizedUser, f.UserFile(f.url, "ann@example.com", "")},
		{"workload", "workload", google.ExternalAccount, f.federationFile("workload", "")},
		{deployer, "runner", google.ExternalAccount, f.federationFile("runner", deployer)},
	} {
		token, err := f.logIn(login.kind, login.file)
		require.NoError(t, err)
		f.bind(f.project, "123/env/dev", "Authorization", "Bearer "+token, "X-Goog-User-Project", "shop").is(200)
		assert.Contains(t, f.Writes(), gcp.Write{
			Action: gcp.BindAction, Resource: f.project, Tag: "123/env/dev", Principal: login.principal, QuotaProject: "shop", Applied: true,
		})
		require.NoError(t, f.Unbind(f.project, "123/env/dev"))

		f.Revoke(login.revoke)
		_, err = f.logIn(login.kind, login.file)
		require.ErrorContains(t, err, "invalid_grant")
	}
	_, err := f.logIn(google.ExternalAccount, f.federationFile("stranger", deployer))
	require.ErrorContains(t, err, "iam.serviceAccounts.getAccessToken")
}

func TestTokensAreChecked(t *testing.T) {
	f := setUp(t, gcp.Options{})
	f.get(shop, "Authorization", "").is(401, "CREDENTIALS_MISSING")
	f.get(shop, "Authorization", "Bearer wrong").is(401, "UNAUTHENTICATED")

	token, err := f.logIn(google.AuthorizedUser, f.UserFile(f.url, "ann@example.com", ""))
	require.NoError(t, err)
	info := "https://oauth2.googleapis.com/tokeninfo?access_token=" + token
	assert.Equal(t, "ann@example.com", f.get(info).field("email"))
	f.advance(time.Hour)
	f.get(shop, "Authorization", "Bearer "+token).is(401)
	f.get(info).is(400, "invalid_token")
}

func TestDenials(t *testing.T) {
	f := setUp(t, gcp.Options{})
	const create = "resourcemanager.tagValueBindings.create"
	prod := f.Value("123/env/prod")
	f.Deny(gcp.Principal, create, prod.Name)
	f.Deny(gcp.Principal, "compute.instances.createTagBinding", f.vm.FullName)
	f.Deny(gcp.Principal, "compute.instances.get")

	f.bind(f.vm, "123/env/dev").is(403, "permission [compute.instances.createTagBinding] required")
	f.bind(f.project, "123/env/prod").is(403, "Permission denied on resource")
	f.get(compute+"zones/us-central1-a/instances/nope").is(403, "Required 'compute.instances.get' permission")
	assert.Empty(t, f.Writes())

	const asked = `{"permissions":["` + create + `"]}`
	assert.JSONEq(t, "{}", f.do(http.MethodPost, crm+prod.Name+":testIamPermissions", asked).body)
	assert.JSONEq(t, asked, f.do(http.MethodPost, shop+":testIamPermissions", asked).body)

	f.AddToken("other", "bob@example.com")
	f.bind(f.vm, "123/env/prod", "Authorization", "Bearer other").is(200)
	f.Allow(gcp.Principal, create, prod.Name)
	f.bind(f.project, "123/env/prod").is(200)
}

func TestQuotaProjectAndDisabledAPI(t *testing.T) {
	f := setUp(t, gcp.Options{QuotaProjectRequired: true, Disabled: []gcp.Service{gcp.ComputeAPI}})
	const header = "X-Goog-User-Project"
	f.get(shop).is(403, "requires a quota project")
	f.get(shop, header, "shop").is(200)
	f.get(shop, header, "nope").is(400, "not found or deleted")
	f.get(compute+"aggregated/disks", header, "shop").is(403, "SERVICE_DISABLED", "has not been used in project "+f.project.ID)
	f.Configure(func(o *gcp.Options) { o.QuotaProjectDenied = true })
	f.get(shop, header, "shop").is(403, "USER_PROJECT_DENIED")
}

func TestQuotaIsPerWindowAndConsumer(t *testing.T) {
	f := setUp(t, gcp.Options{Quota: gcp.Quota{Reads: 1, Writes: 1, Window: time.Second}})
	f.get(shop).is(200)
	f.get(shop).is(429, "'Read requests'", "RATE_LIMIT_EXCEEDED")
	f.get(shop, "X-Goog-User-Project", "shop").is(200)
	f.bind(f.project, "123/env/dev").is(200)
	f.bind(f.vm, "123/env/dev").is(429, "'Write requests'")
	assert.Empty(t, f.Tags(f.vm))
	f.advance(time.Second)
	f.get(shop).is(200)
}
