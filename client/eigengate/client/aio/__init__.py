"""The SDK on asyncio. Its public names are those that `eigengate.client` exports."""
