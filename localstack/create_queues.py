"""Creates the queues and the topic. LocalStack does not persist them, so it runs this at every start."""

import json

from localstack.aws.connect import connect_to

aws_clients = connect_to(region_name="ap-northeast-2")


def create_queue(sqs, name, **attributes):
    url = sqs.create_queue(QueueName=name, Attributes=attributes)["QueueUrl"]
    return sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["QueueArn"])["Attributes"]["QueueArn"]


dead_letter_queue_arn = create_queue(aws_clients.sqs, "order-events-dead", MessageRetentionPeriod=str(14 * 24 * 3600))
create_queue(
    aws_clients.sqs,
    "order-events",
    VisibilityTimeout="30",
    RedrivePolicy=json.dumps({"deadLetterTargetArn": dead_letter_queue_arn, "maxReceiveCount": 5}),
)

# An example subscription. It may have no consumer, so it receives only two event types and retains them for an hour.
aws_clients.sns.subscribe(
    TopicArn=aws_clients.sns.create_topic(Name="order-events-external")["TopicArn"],
    Protocol="sqs",
    Endpoint=create_queue(aws_clients.sqs, "order-events-example", MessageRetentionPeriod="3600"),
    Attributes={
        "RawMessageDelivery": "true",
        "FilterPolicy": json.dumps({"type": ["order.completed", "order.cancelled"]}),
    },
)
