package api

// Routes lets the tests that run the whole service call every route.
var Routes = routes
