// Package groups tests the command line against Keystone, and checks the server's state after each command.
// Most tests run on the stand-in and, under testdata/keystone/with-servers, on real servers too.
package groups
