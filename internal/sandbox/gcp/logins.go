package gcp

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"strings"
	"time"
)

const (
	cloudScope    = "https://www.googleapis.com/auth/cloud-platform"
	emailScope    = "https://www.googleapis.com/auth/userinfo.email"
	tokenLifetime = time.Hour

	oauthClientID     = "sandbox.apps.googleusercontent.com"
	oauthClientSecret = "sandbox-client-secret"
	workloadAudience  = "//iam.googleapis.com/projects/" + defaultConsumer + "/locations/global/workloadIdentityPools/sandbox/providers/sandbox"
	jwtTokenType      = "urn:ietf:params:oauth:token-type:jwt"
)

// grant is what an access token stands for.
type grant struct {
	principal string
	scopes    []string
	expires   time.Time // zero for never
}

type impersonation struct{ caller, account string }

type logins struct {
	tokens         map[string]grant
	accountKeys    map[string][]*rsa.PublicKey
	refreshTokens  map[string]string
	subjectTokens  map[string]string
	impersonations map[impersonation]bool
	issued         int
}

func newLogins() logins {
	return logins{
		tokens: map[string]grant{}, accountKeys: map[string][]*rsa.PublicKey{}, refreshTokens: map[string]string{},
		subjectTokens: map[string]string{}, impersonations: map[impersonation]bool{},
	}
}

// AddToken makes an access token that never expires stand for a principal.
func (s *Server) AddToken(token, principal string) {
	defer s.lock()()
	s.tokens[token] = grant{principal: principal, scopes: []string{cloudScope, emailScope}}
}

// Revoke ends every token and credential that a principal has now.
func (s *Server) Revoke(principal string) {
	defer s.lock()()
	for token, g := range s.tokens {
		if g.principal == principal {
			delete(s.tokens, token)
		}
	}
	for _, secrets := range []map[string]string{s.refreshTokens, s.subjectTokens} {
		for secret, owner := range secrets {
			if owner == principal {
				delete(secrets, secret)
			}
		}
	}
	delete(s.accountKeys, principal)
}

// AllowImpersonation lets a principal get tokens for a service account, given by e-mail.
func (s *Server) AllowImpersonation(principal, account string) {
	defer s.lock()()
	s.impersonations[impersonation{principal, account}] = true
}

// ServiceAccountFile returns a new key file for an account. It logs in at baseURL, the stand-in's address.
func (s *Server) ServiceAccountFile(baseURL, email string) []byte {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	must(err == nil, "generate a key: %v", err)
	der, err := x509.MarshalPKCS8PrivateKey(key)
	must(err == nil, "encode a key: %v", err)
	defer s.lock()()
	s.accountKeys[email] = append(s.accountKeys[email], &key.PublicKey)
	_, domain, _ := strings.Cut(email, "@")
	return credentialsFile(object{
		"type": "service_account", "client_email": email, "token_uri": baseURL + "/token",
		"project_id": strings.TrimSuffix(domain, ".iam.gserviceaccount.com"), "private_key_id": fmt.Sprint(len(s.accountKeys[email])),
		"private_key": string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})),
	})
}

// UserFile returns a user's credentials file with a new refresh token. quotaProject may be empty.
// Some libraries ignore its token address, and must be sent to the stand-in another way.
func (s *Server) UserFile(baseURL, principal, quotaProject string) []byte {
	defer s.lock()()
	refresh := s.newSecret("1//sandbox-refresh-")
	s.refreshTokens[refresh] = principal
	return credentialsFile(object{
		"type": "authorized_user", "client_id": oauthClientID, "client_secret": oauthClientSecret,
		"refresh_token": refresh, "token_uri": baseURL + "/token",
	}.text("quota_project_id", quotaProject))
}

// FederationFile returns a workload identity federation file, and the subject token that the caller
// must write to subjectPath. With an account, the file goes on to impersonate it: see AllowImpersonation.
func (s *Server) FederationFile(baseURL, principal, subjectPath, account string) (file []byte, subjectToken string) {
	defer s.lock()()
	subjectToken = s.newSecret("sandbox-subject-")
	s.subjectTokens[subjectToken] = principal
	fields := object{
		"type": "external_account", "audience": workloadAudience, "subject_token_type": jwtTokenType,
		"token_url": baseURL + "/v1/token", "credential_source": object{"file": subjectPath},
	}
	if account != "" {
		fields["service_account_impersonation_url"] = baseURL + "/v1/projects/-/serviceAccounts/" + account + ":generateAccessToken"
	}
	return credentialsFile(fields), subjectToken
}

func credentialsFile(fields object) []byte {
	file, err := json.MarshalIndent(fields, "", "  ")
	must(err == nil, "encode credentials: %v", err)
	return file
}

func (s *Server) newSecret(prefix string) string {
	s.issued++
	return fmt.Sprintf("%s%06d", prefix, s.issued)
}
