  <Lane>Queue:
    Type: AWS::SQS::Queue
    Properties:
      VisibilityTimeout: 360
      RedrivePolicy:
        deadLetterTargetArn: !GetAtt <Lane>DeadLetters.Arn
        maxReceiveCount: 5
  <Lane>DeadLetters:
    Type: AWS::SQS::Queue
    Properties:
      MessageRetentionPeriod: 1209600
  <Lane>DeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A worker kept failing. Its effects are safe in the table, and the sweep queues them again.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt <Lane>DeadLetters.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]
  <Lane>Role:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}
      ManagedPolicyArns: [!Ref LogPolicy, !Ref ReadPolicy, !Ref WritePolicy<policies>]
      Policies:
        - PolicyName: queue
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:GetQueueAttributes]
                Resource: !GetAtt <Lane>Queue.Arn
  <Lane>Worker:
    Type: AWS::Serverless::Function
    Properties:
      Handler: effect-worker
      Role: !GetAtt <Lane>Role.Arn
      Timeout: 60
  <Lane>Source:
    Type: AWS::Lambda::EventSourceMapping
    Properties:
      FunctionName: !Ref <Lane>Worker
      EventSourceArn: !GetAtt <Lane>Queue.Arn
      BatchSize: 10
      FunctionResponseTypes: [ReportBatchItemFailures]
      ScalingConfig:
        # The emulator takes a parameter for text, which it cannot count with.
        MaximumConcurrency: !If [OnEmulator, 5, !Ref <Lane>Concurrency]
