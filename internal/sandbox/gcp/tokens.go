package gcp

import (
	"cmp"
	"crypto"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
)

func (s *Server) tokenRoutes() []route {
	return append(each([]route{
		post(oauthAPI, "token", s.oauthToken),
		post(stsAPI, "v1/token", s.exchangeToken),
		get(oauthAPI, "tokeninfo", s.tokenInfo),
		post(oauthAPI, "tokeninfo", s.tokenInfo),
		get(legacyAPI, "oauth2/v3/tokeninfo", s.tokenInfo),
		post(legacyAPI, "oauth2/v2/tokeninfo", s.tokenInfo),
	}, route.withoutToken),
		post(IAMCredentialsAPI, "v1/projects/-/serviceAccounts/*:generateAccessToken", s.impersonate))
}

func (c *call) bearer() string {
	if token, ok := strings.CutPrefix(c.header.Get("Authorization"), "Bearer "); ok {
		return token
	}
	return ""
}

// form is the request's form body. A malformed one lacks the fields that its reader then misses.
func (c *call) form() url.Values {
	form, _ := url.ParseQuery(string(c.body))
	return form
}

// grantOf accepts an access token, or a JWT that a service account signed for itself.
func (s *Server) grantOf(token string) (grant, bool) {
	if g, known := s.tokens[token]; known {
		return g, g.expires.IsZero() || s.now().Before(g.expires)
	}
	claims, ok := s.verify(token)
	return grant{claims.Iss, strings.Fields(claims.Scope), time.Unix(claims.Exp, 0)}, ok
}

func (s *Server) authenticate(c *call) *apiError {
	const expected = " Expected OAuth 2 access token, login cookie or other valid authentication credential."
	metadata := object{"service": c.route.service}
	if c.bearer() == "" {
		return errorf(Unauthenticated, "Request is missing required authentication credential."+expected).info("CREDENTIALS_MISSING", metadata)
	}
	g, ok := s.grantOf(c.bearer())
	if !ok {
		return errorf(Unauthenticated, "Request had invalid authentication credentials."+expected)
	}
	if !slices.Contains(g.scopes, cloudScope) {
		return errorf(PermissionDenied, "Request had insufficient authentication scopes.").info("ACCESS_TOKEN_SCOPE_INSUFFICIENT", metadata)
	}
	c.principal = g.principal
	return nil
}

func (s *Server) issue(principal string, scopes []string) string {
	token := s.newSecret("ya29.sandbox-")
	s.tokens[token] = grant{principal, scopes, s.now().Add(tokenLifetime)}
	return token
}

func (s *Server) tokenReply(principal string, scopes []string) object {
	return object{"access_token": s.issue(principal, scopes), "token_type": "Bearer", "expires_in": int(tokenLifetime.Seconds())}
}

type jwtClaims struct {
	Iss, Scope string
	Exp        int64
}

// verify checks a JWT's RS256 signature against its issuer's keys. Clients sign by the real clock.
func (s *Server) verify(jwt string) (claims jwtClaims, ok bool) {
	parts := strings.Split(jwt, ".")
	if len(parts) != 3 {
		return claims, false
	}
	payload, err := base64.RawURLEncoding.DecodeString(parts[1])
	if err != nil || json.Unmarshal(payload, &claims) != nil || claims.Exp <= time.Now().Unix() {
		return claims, false
	}
	signature, err := base64.RawURLEncoding.DecodeString(parts[2])
	digest := sha256.Sum256([]byte(parts[0] + "." + parts[1]))
	return claims, err == nil && slices.ContainsFunc(s.accountKeys[claims.Iss], func(key *rsa.PublicKey) bool {
		return rsa.VerifyPKCS1v15(key, crypto.SHA256, digest[:], signature) == nil
	})
}

func (s *Server) oauthToken(c *call) (object, *apiError) {
	switch form := c.form(); form.Get("grant_type") {
	case "urn:ietf:params:oauth:grant-type:jwt-bearer":
		claims, ok := s.verify(form.Get("assertion"))
		if !ok {
			return nil, oauthError("invalid_grant", "Invalid JWT Signature.")
		}
		if claims.Scope == "" {
			return nil, oauthError("invalid_scope", "Invalid OAuth scope or ID token audience provided.")
		}
		return s.tokenReply(claims.Iss, strings.Fields(claims.Scope)), nil
	case "refresh_token":
		principal, ok := s.refreshTokens[form.Get("refresh_token")]
		if !ok {
			return nil, oauthError("invalid_grant", "Token has been expired or revoked.")
		}
		return s.tokenReply(principal, []string{cloudScope, emailScope}), nil
	default:
		return nil, oauthError("unsupported_grant_type", "Invalid grant_type.")
	}
}

func (s *Server) exchangeToken(c *call) (object, *apiError) {
	form := c.form()
	principal, known := s.subjectTokens[form.Get("subject_token")]
	switch {
	case form.Get("grant_type") != "urn:ietf:params:oauth:grant-type:token-exchange":
		return nil, oauthError("unsupported_grant_type", "Invalid grant_type.")
	case form.Get("audience") != workloadAudience:
		return nil, oauthError("invalid_target", "The target service indicated by the audience parameter is invalid.")
	case form.Get("scope") == "":
		return nil, oauthError("invalid_request", "Scope(s) must be provided.")
	case !known:
		return nil, oauthError("invalid_grant", "The subject token is invalid.")
	}
	reply := s.tokenReply(principal, strings.Fields(form.Get("scope")))
	return reply.text("issued_token_type", "urn:ietf:params:oauth:token-type:access_token"), nil
}

func (s *Server) impersonate(c *call) (object, *apiError) {
	var request struct {
		Delegates, Scope []string
		Lifetime         string
	}
	if fault := c.decode(&request); fault != nil {
		return nil, fault
	}
	if len(request.Scope) == 0 {
		return nil, errorf(InvalidArgument, "Scope required.")
	}
	caller := c.principal
	for _, account := range append(each(request.Delegates, path.Base), c.args[0]) {
		if !s.impersonations[impersonation{caller, account}] {
			return nil, iamDenied(IAMCredentialsAPI, "iam.serviceAccounts.getAccessToken", "projects/-/serviceAccounts/"+account)
		}
		caller = account
	}
	return object{"accessToken": s.issue(caller, request.Scope), "expireTime": s.now().Add(tokenLifetime).UTC().Format(time.RFC3339)}, nil
}

// tokenInfo names the principal only if the token has the e-mail scope.
func (s *Server) tokenInfo(c *call) (object, *apiError) {
	g, ok := s.grantOf(cmp.Or(c.query.Get("access_token"), c.form().Get("access_token"), c.bearer()))
	if !ok {
		return nil, oauthError("invalid_token", "Invalid Value")
	}
	seconds := int(tokenLifetime.Seconds())
	if !g.expires.IsZero() {
		seconds = int(g.expires.Sub(s.now()).Seconds())
	}
	reply := object{"aud": oauthClientID, "azp": oauthClientID, "expires_in": strconv.Itoa(seconds)}
	if strings.HasPrefix(c.path, "oauth2/v2/") {
		reply = object{"audience": oauthClientID, "issued_to": oauthClientID, "expires_in": seconds}
	}
	if slices.Contains(g.scopes, emailScope) || slices.Contains(g.scopes, "email") {
		reply["email"] = g.principal
	}
	return reply.text("scope", strings.Join(g.scopes, " ")), nil
}
