/* AWS Signature Version 4. libcurl has a signer, but some of its releases sign a "%2B" as "%20". */
#pragma once

#include "meta/storage/s3/http.h"

/* The request's signed headers, and last its Authorization, each as "name: value". `now` is in UTC. */
GStrv meta_s3_sign(const MetaS3Request *request, const char *region, const MetaS3Credentials *credentials,
                   GDateTime *now);
