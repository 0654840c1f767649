// Says who is in a picture: go run . GALLERY PICTURE
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	eigengate "example/gen/eigengate/v1"
)

func main() {
	image, err := os.ReadFile(os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	// Beyond loopback, give grpc.WithTransportCredentials in place of this.
	connection, err := grpc.Dial(os.Getenv("EIGENGATE_SERVER"), grpc.WithInsecure())
	if err != nil {
		log.Fatal(err)
	}
	defer connection.Close()

	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	ctx = metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+os.Getenv("EIGENGATE_API_KEY"))
	request := &eigengate.IdentifyRequest{Gallery: os.Args[1], Image: image}
	reply, err := eigengate.NewRecognitionServiceClient(connection).Identify(ctx, request)
	if err != nil {
		fmt.Println(reason(err))
		os.Exit(1)
	}
	fmt.Println(reply.Verdict, reply.PersonId)
}

// reason gives what to branch on, such as GALLERY_NOT_FOUND.
func reason(err error) string {
	for _, detail := range status.Convert(err).Details() {
		if info, ok := detail.(*errdetails.ErrorInfo); ok {
			return info.Reason
		}
	}
	return status.Code(err).String()
}
