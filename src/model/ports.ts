export const DEFAULT_HTTP_PORT = 8848;

/** SDKs are given the HTTP port and find the gRPC port by adding this. */
export const GRPC_PORT_OFFSET = 1000;
export const CLUSTER_PORT_OFFSET = 1001;
